from caseplan_host.cli import main

main()
