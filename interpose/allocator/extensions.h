/* jemalloc and tcmalloc have entry points of their own, such as mallocx and tc_free. We cannot
 * define those, since programs test for them. A block that passes through one would leave our
 * table wrong, so a program that uses any has no blocks tracked. */
#pragma once

/* Looks at the imports of all loaded objects. */
void extensions_check_imports(void);
/* The program asks dlsym for this name. */
void extensions_check_lookup(const char *name);
