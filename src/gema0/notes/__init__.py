"""The file contract: the Markdown files through which roles talk."""
