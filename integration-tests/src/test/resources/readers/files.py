"""Prints the committed files of each directory that it is given."""

import sys

import tidemark

for directory in sys.argv[1:]:
    for file in tidemark.files(directory):
        print("file:", file)
