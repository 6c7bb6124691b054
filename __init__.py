"""Blender's entry to the extension. The imports wait so that other tools can load this file."""


def register() -> None:
    from .fractal_addon import blender

    blender.register()


def unregister() -> None:
    from .fractal_addon import blender

    blender.unregister()


# The glTF exporter calls these three by name, in every enabled add-on, and in this order.
def glTF2ExportUserExtension() -> object:
    from .fractal_addon.blender import migrate
    from .fractal_addon.blender.delivery import gltf_export

    migrate.upgrade_new_data()
    return gltf_export.Hooks()


def glTF2_pre_export_callback(settings: dict[str, object]) -> None:
    from .fractal_addon.blender.delivery import gltf_export

    gltf_export.prepare(settings)


def glTF2_post_export_callback(settings: dict[str, object]) -> None:
    from .fractal_addon.blender.delivery import gltf_export

    gltf_export.restore_scene()
