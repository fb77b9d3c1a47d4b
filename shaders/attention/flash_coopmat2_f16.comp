#version 450
#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
#define Element float16_t
#include "blocks_nv.glsl"

#include "flash_coopmat.glsl"
