"""The server, its wire protocol and the pages."""
