"""The server of `cfrc view`. `page/` is the source of its page, and `static/` the build."""
