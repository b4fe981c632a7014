/* The hooks' entry points. */
#pragma once

/* Must come before any hook is looked up. */
void entries_define_hooks(void);
