"""The subcommands: argument handling and printing, and nothing else."""
