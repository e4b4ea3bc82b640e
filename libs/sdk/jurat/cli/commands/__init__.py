"""One module for each command, named after it (`import_.py` for `import`), with a click command called `command`.

The first line of a module is its docstring, which `jurat --help` shows without importing the module. A command returns
its exit code, or None for 0, and raises Jurat's errors. It opens its `Client` before it imports anything heavy.
"""
