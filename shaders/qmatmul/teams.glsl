// How a group of matvec.glsl is laid out. A team has a thread for each of its outputs, at least.
layout(local_size_x_id = 1) in;
layout(constant_id = 2) const uint TEAM = 64;
layout(constant_id = 3) const uint ROWS = 4; // of a team
layout(constant_id = 4) const uint COLUMNS = 1;
const uint THREADS = gl_WorkGroupSize.x;
