"""The command line and the starter bot."""
