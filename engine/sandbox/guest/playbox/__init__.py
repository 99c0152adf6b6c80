"""What runs in the sandbox beside a module or a plugin. It is as untrusted as they are: every check is in the engine."""
