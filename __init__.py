"""Blender's entry to the extension. The imports wait so that other tools can load this file."""


def register() -> None:
    from .fractal_addon import blender

    blender.register()


def unregister() -> None:
    from .fractal_addon import blender

    blender.unregister()
