"""A folder of toolchains and runtimes on the host, and the user's files in it.

A prefix is such a folder. The Docker back end has one too, for what must outlast its images.
"""
