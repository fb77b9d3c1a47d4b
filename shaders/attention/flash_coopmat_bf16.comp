#version 450
#extension GL_EXT_bfloat16 : require
#define Element bfloat16_t
#define narrow_pair pack_pair
#include "blocks_khr.glsl"

#include "flash_coopmat.glsl"
