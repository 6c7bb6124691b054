# Puts each exported resource on its mesh, as docs/engines.md says, and saves what the shader gives for each channel.
extends SceneTree

const SHOWN = """
    vec3 facing = mat3(INV_VIEW_MATRIX) * NORMAL;
    if (test_channel == 1) ALBEDO = vec3(METALLIC, ROUGHNESS, 0.0);
    if (test_channel == 2) ALBEDO = vec3(facing.x, -facing.z, facing.y) * 0.5 + 0.5;
    if (test_channel == 3) ALBEDO = EMISSION;
}
"""

func _initialize():
    var job = JSON.parse_string(FileAccess.get_file_as_string("res://job.json"))
    var view = SubViewport.new()
    view.render_target_update_mode = SubViewport.UPDATE_ALWAYS
    view.transparent_bg = true
    view.size = Vector2i(job.side * len(job.shapes), job.side)
    root.add_child(view)
    var camera = Camera3D.new()
    camera.set_orthogonal(job.spacing, 0.1, 10.0)
    camera.position.z = 5
    view.add_child(camera)
    var document = GLTFDocument.new()
    var state = GLTFState.new()
    document.append_from_file("res://props.glb", state)
    var props = document.generate_scene(state)
    view.add_child(props)
    for look in job.looks:
        var materials = []
        for shape in job.shapes:
            var material = load("res://%s_%s.tres" % [look, shape])
            var code = material.shader.code.replace("mod(TIME", "mod(test_time").strip_edges().trim_suffix("}")
            var modes = "uniform float test_time;\nuniform int test_channel;\nrender_mode unshaded, "
            material.shader.code = code.replace("render_mode ", modes) + SHOWN
            props.find_child(shape).material_override = material
            materials.append(material)
        for channel in job.looks[look]:
            for at in len(job.times):
                for material in materials:
                    material.set_shader_parameter("test_time", job.times[at])
                    material.set_shader_parameter("test_channel", job.channels.find(channel))
                for frame in 2000:  # until its pipeline has compiled, a mesh is not drawn
                    await RenderingServer.frame_post_draw
                    if frame > 0 and _shows_all(view.get_texture().get_image(), job.side):
                        break
                view.get_texture().get_image().save_png("res://godot %s %s %d.png" % [look, channel, at])
    quit()

func _shows_all(image, side):
    for x in range(side / 2, image.get_width(), side):
        if image.get_pixel(x, side / 2).a < 0.5:
            return false
    return true
