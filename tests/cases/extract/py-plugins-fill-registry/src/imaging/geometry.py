from .registry import expose


@expose
def rotate(degrees: int):
    """Turns the picture."""
