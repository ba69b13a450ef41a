ACTIONS = {}


def expose(function):
    ACTIONS[function.__name__] = function
    return function
