from imaging.registry import expose


@expose
def crop(width: int):
    """Cuts the picture."""
