"""An evaluation as a file for others to read: JUnit XML, Markdown or HTML."""
