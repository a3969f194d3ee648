"""R's random stream and generators.

A kernel draws with `draw_uniform` and `draw_index`, imported by name, from the array that
``with stream() as state`` gives. `private_stream` serves a ``random_state``.
"""
