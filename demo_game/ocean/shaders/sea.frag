#version 330
uniform sampler2D heights, foams, elevations, noise;
uniform float size, time, shelf;
uniform vec3 storm;  // x, y and radius
in vec2 place;
out vec4 pixel;

const vec3 SUN = normalize(vec3(-0.5, 0.55, 0.67));
const vec3 ABYSS = vec3(0.04, 0.27, 0.48), DEEP = vec3(0.05, 0.40, 0.60);
const vec3 SHALLOW = vec3(0.16, 0.69, 0.72), SHORE = vec3(0.56, 0.88, 0.78);
const vec3 SAND = vec3(0.95, 0.87, 0.64), GRASS = vec3(0.47, 0.69, 0.31);
const vec3 FOREST = vec3(0.15, 0.43, 0.23), ROCK = vec3(0.58, 0.56, 0.48);
const vec3 BEYOND = vec3(0.035, 0.067, 0.114);

float value(sampler2D field, vec2 uv) { return textureLod(field, uv, 0).r; }

// Four unrelated fields from -1 to 1 or so; red and green are broad, blue and alpha fine.
vec4 grain(vec2 point) { return (textureLod(noise, point / 256, 0) - 0.5) * 4; }

vec3 water(vec2 uv, float elevation, vec4 fine, float gale) {
    vec2 node = 1.0 / textureSize(heights, 0);
    float west = value(heights, uv - vec2(node.x, 0));
    float east = value(heights, uv + vec2(node.x, 0));
    float south = value(heights, uv - vec2(0, node.y));
    float north = value(heights, uv + vec2(0, node.y));
    float height = (west + east + south + north) / 4;
    vec4 ripple = grain(place * vec2(7, 4) + time * vec2(-5, 2) + fine.rg * 2);
    vec3 normal = normalize(vec3(vec2(west - east, south - north) * 0.6 + ripple.ba * 0.055, 1));

    vec3 colour = mix(ABYSS, DEEP, smoothstep(-14, shelf, elevation));
    colour = mix(colour, SHALLOW, smoothstep(shelf - 1.2, shelf + 1.0, elevation + height * 0.3));
    colour = mix(colour, SHORE, smoothstep(-1.9, 0, elevation));
    colour *= 0.6 + 0.62 * dot(normal, SUN);
    float crest = smoothstep(0.25, 0.9, height + 0.14 * ripple.b);
    colour += vec3(0.04, 0.085, 0.085) * crest;
    colour += pow(max(dot(normal, normalize(SUN + vec3(0, 0, 1))), 0), 160) * vec3(0.2, 0.21, 0.19);

    float tide = elevation + 0.25 * height + 0.1 * ripple.b;
    float surf = smoothstep(-0.6, -0.2, tide);
    float breakers = smoothstep(0.7, 1, sin(tide * 4 - time * 1.6 + fine.r));
    surf += 0.55 * smoothstep(-2.4, -0.5, tide) * breakers;
    float wake = min(value(foams, uv), 1) * (0.62 + 0.22 * ripple.a);
    float whitecaps = gale * 0.7 * smoothstep(1.0, 2.2, height + 0.35 * ripple.b);
    return mix(colour, vec3(0.95, 0.99, 1), clamp(surf + wake + whitecaps, 0, 0.92));
}

vec3 land(vec2 uv, float elevation, vec4 fine) {
    vec2 sunward = SUN.xy * 1.5;
    vec4 lit = grain((place + sunward * 0.2) * 4);
    float slope = value(elevations, uv) - value(elevations, uv + sunward / size);
    float grass = smoothstep(1.2, 1.55, elevation + 0.2 * fine.g);
    float trees = smoothstep(0.1, 0.35, min(elevation - 2.6, 1) * 0.7 + fine.b / 2 + fine.r / 3);
    float rock = smoothstep(6.3, 6.8, elevation + 0.5 * fine.g);
    vec3 colour = SAND * (0.86 + 0.14 * smoothstep(0, 0.6, elevation));
    colour = mix(colour, GRASS * (1 + 0.05 * fine.g), grass);
    colour = mix(colour, FOREST * (1.08 + 0.3 * (fine.b - lit.b)), trees * grass);
    colour = mix(colour, ROCK * (1 + 0.25 * (fine.r - lit.r)), rock);
    return colour * (1 + 0.2 * slope * smoothstep(0.5, 4, elevation));
}

vec3 under_storm(vec3 colour, float gale) {
    vec2 offset = (place - storm.xy) / storm.z;
    float twist = time * 0.35 + 2.6 * length(offset);
    vec2 turned = mat2(cos(twist), -sin(twist), sin(twist), cos(twist)) * offset;
    vec4 cloud = grain(turned * 38 + 80);
    float spiral = sin(3 * atan(turned.y, turned.x)) * 0.7 + cloud.r * 0.55 + cloud.b * 0.3;
    float arms = smoothstep(-0.5, 1.3, spiral) * smoothstep(0.05, 0.3, length(offset));
    float flash = pow(max(sin(time * 1.9) * sin(time * 7.3), 0), 24) * max(cloud.g, 0);
    colour = mix(colour, mix(colour, colour.ggg, 0.35) * vec3(0.44, 0.48, 0.56), gale);
    return mix(colour, vec3(0.66, 0.7, 0.77) + 0.06 * cloud.a + flash, arms * gale * 0.66);
}

void main() {
    vec2 uv = place / size;
    vec4 fine = grain(place * 4);
    float elevation = value(elevations, uv) + 0.1 * fine.r;
    float gale = smoothstep(-1.1, -0.85, -distance(place, storm.xy) / storm.z);
    float ashore = smoothstep(0, fwidth(place.x) * 1.5, elevation);

    vec3 colour = vec3(0);
    if (ashore < 1) colour = water(uv, elevation, fine, gale);
    if (ashore > 0) colour = mix(colour, land(uv, elevation, fine), ashore);
    if (gale > 0) colour = under_storm(colour, gale);
    vec2 inside = min(place, size - place);
    pixel = vec4(mix(BEYOND, colour, smoothstep(-0.5, 0.5, min(inside.x, inside.y))), 1);
}
