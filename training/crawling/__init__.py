"""`chinwag crawl`: saves a help site into a bot."""
