#include "check.h"

struct Point { int x, y; };
struct Shape { char name[6]; struct Point corners[2]; const char *note; };
static int table[] = {[4] = 1, 2, [1] = 3, [7 ... 8] = 4};
static int grid[2][3] = {1, 2, 3, {4}};
static struct Shape shapes[] = {"box", 1, 2, 3, 4, "first", [1].corners[1].y = 9, "second" + 1};
static int *inside = &table[5], *literal = (int[]){7, 8};
static char exact[3] = "abc";
static union { char c; float f; } number = {.f = 1.5f};
static int twice(int x) { return 2 * x; }
static int (*const functions[])(int) = {0, twice};
int tentative[];
int tentative[3];

static int next(void)
{
    static int count = 10;
    return count++;
}

static int test(void)
{
    CHECK(sizeof table == 36 && table[5] == 2 && table[1] == 3 && table[8] == 4 && table[6] == 0);
    CHECK(grid[0][2] == 3 && grid[1][0] == 4 && grid[1][1] == 0 && sizeof shapes / sizeof *shapes == 2);
    CHECK(shapes[0].name[2] == 'x' && !shapes[0].name[5] && shapes[0].corners[1].x == 3 && *shapes[0].note == 'f');
    CHECK(shapes[1].corners[1].y == 9 && *shapes[1].note == 'e' && inside[-1] == 1 && literal[1] == 8);
    CHECK(exact[2] == 'c' && number.f == 1.5f && functions[1](4) == 8 && (**functions[1])(1) == 2 && !tentative[2]);
    CHECK(next() == 10 && next() == 11);
    for (int turn = 0; turn < 2; turn++) {
        struct Shape local = {.corners = {[1] = {next()}}, .name = "ab"};
        CHECK(local.corners[1].x == 12 + turn && local.corners[0].y == 0 && !local.note && local.name[1] == 'b');
        local.corners[0].y = 5;
    }
    int scalar = {3}, *pointer = &(int){4};
    const short fixed[] = {1, 2, 3};
    CHECK(scalar + ++*pointer == 8 && fixed[scalar - 1] == 3 && 1[fixed] == 2);
    union { int words[2]; char bytes[8]; } changed = {.words[0] = -1, .words[1] = -1, .bytes[1] = 2, .bytes[4] = 3};
    CHECK(changed.words[0] == 512 && changed.words[1] == 3);
    return 0;
}
MAIN
