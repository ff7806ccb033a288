"""The code that runs inside a recorded Python program. That Python may be an old one, and has no profls.

A recorder copies this package, under another name, into a folder that it puts on PYTHONPATH. Each module that the
recorder asks for has a function `install(stage, is_housekeeper)`, which every Python process of the program calls as
it starts. A housekeeper is a process that only waits, and so is not recorded, although its forks are.
"""
