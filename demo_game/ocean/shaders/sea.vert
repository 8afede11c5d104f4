#version 330
uniform vec2 view_corner, view_size;  // in cells
in vec2 in_vert, in_uv;
out vec2 place;

void main() {
    place = view_corner + in_uv * view_size;
    gl_Position = vec4(in_vert, 0, 1);
}
