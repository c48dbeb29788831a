# Earlier manuals said to include this file. Frozen from its sources, the core does not work.

raise ValueError(
    "caseplan is frozen from a build: run `caseplan build --board BOARD -o FOLDER`, "
    "and include FOLDER/frozen/manifest.py in place of this file"
)
