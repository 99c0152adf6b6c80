"""What the role's modules share."""


def greet(name: str) -> str:
    return f"Hello, {name}\n"
