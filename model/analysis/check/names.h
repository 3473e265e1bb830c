// What the rules need to know of a name, beyond its role.
#pragma once

// Part of a vision or audio tower, or of what joins one to a language model.
bool name_is_auxiliary(const char *name);

// A stored attention mask or a clipping bound, where infinities and zeros belong.
bool name_is_mask(const char *name);
bool name_is_token_embedding(const char *name);
bool name_is_input_scale(const char *name);

// An activation or KV scale, or another that applies to a whole matrix without being part of it.
bool name_is_runtime_scale(const char *name);

// A module's own matrix, as against a buffer or a bare parameter.
bool name_is_module_weight(const char *name);
