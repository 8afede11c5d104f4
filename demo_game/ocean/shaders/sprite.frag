#version 330
uniform sampler2D atlas;
in vec2 local;
flat in vec2 lean, shadow;
flat in float tile, light;
out vec4 pixel;

vec4 layer(vec2 point, float row) {
    vec2 tiles = vec2(textureSize(atlas, 0)) / textureSize(atlas, 0).y * 2;
    return texture(atlas, (vec2(tile, row) + clamp(point, -0.98, 0.98) / 2 + 0.5) / tiles, -0.5);
}

vec4 over(vec4 top, vec4 bottom) { return top + bottom * (1 - top.a); }

void main() {
    float shade = max(layer(local - shadow, 0).a, layer(local - shadow * 1.8, 1).a);
    pixel = over(layer(local - lean, 1), over(layer(local, 0), vec4(0, 0.01, 0.03, 0.35) * shade));
    pixel.rgb *= light;
}
