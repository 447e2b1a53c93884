"""What one story's documents may come to. War and Peace is about 3,200,000 characters."""

MB = 1024 * 1024

FILE = 50 * MB
UNPACKED = 40 * MB  # An EPUB's chapters. Its pictures are never unpacked.
CHAPTERS = 5000
PAGES = 3000
CHARACTERS = 5_000_000
DOCUMENTS = 100
PDF_SECONDS = 120
PDF_MEMORY = 2048 * MB
