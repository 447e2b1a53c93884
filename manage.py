#!/usr/bin/env python
from storyteller.cli import main

if __name__ == "__main__":
    main()
