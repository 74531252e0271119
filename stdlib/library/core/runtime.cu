// What the driver provides, and what the front end's own macros call.

int vprintf(const char *format, void *arguments);
void *malloc(size_t bytes);
void free(void *memory);
void __assertfail(const char *text, const char *file, unsigned line, const char *function, size_t character_size);

int printf(const char *format, ...) { return vprintf(format, __builtin_further_arguments()); }

void __gpuc_assert_fail(const char *text, const char *file, unsigned line, const char *function)
{
    __assertfail(text, file, line, function, 1);
    __builtin_unreachable();
}

void *__gpuc_next_argument(char **list, size_t size, size_t align)
{
    char *argument = *list + (-(size_t)*list & (align - 1));
    *list = argument + size;
    return argument;
}
