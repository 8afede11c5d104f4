#version 330
uniform sampler2D heights;
uniform vec2 view_corner, view_size;
uniform float size;
in vec2 corner, position;
in float heading, reach, column, afloat;
out vec2 local;
flat out vec2 lean, shadow;
flat out float tile, light;

float height_at(vec2 offset) { return afloat * texture(heights, (position + offset) / size).r; }

void main() {
    mat2 turn = mat2(cos(heading), sin(heading), -sin(heading), cos(heading));
    float pitch = height_at(-turn[0]) - height_at(turn[0]);
    float roll = height_at(-turn[1]) - height_at(turn[1]);
    vec2 tilt = clamp(vec2(pitch, roll), -1, 1);
    float heave = clamp(height_at(vec2(0)), -1.5, 1.5);

    // A boat grows and rises on a crest, narrows as it rolls, and its sails lean downhill.
    vec2 outline = corner * reach * (1 + 0.05 * heave) * (1 - 0.14 * tilt * tilt);
    vec2 place = position + turn * outline + vec2(0, 0.12 * heave);
    gl_Position = vec4((place - view_corner) / view_size * 2 - 1, 0, 1);
    local = corner;
    lean = tilt * vec2(0.05, 0.14);
    shadow = vec2(0.07, -0.08) * turn * (0.4 + 0.6 * afloat);
    light = 1 + 0.1 * dot(turn * tilt, vec2(-0.7, 0.7));
    tile = column;
}
