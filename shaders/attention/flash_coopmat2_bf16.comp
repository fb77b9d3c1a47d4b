#version 450
#extension GL_EXT_bfloat16 : require
#define Element bfloat16_t
#include "blocks_nv.glsl"

#include "flash_coopmat.glsl"
