#version 450
#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
#define Element float16_t
#define narrow_pair(pair) packFloat2x16(f16vec2(pair))
#include "blocks_khr.glsl"

#include "flash_coopmat.glsl"
