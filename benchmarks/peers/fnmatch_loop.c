/* Tries every filter on every name with fnmatch(3), as the harness does when the last match wins.

   Usage: fnmatch_loop FILTERS NAMES, both with one item a line.
   Prints for each name the index of the last filter that matches it, or -1. */

#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_FILTERS = 10000 };

static char *next_line(FILE *file) {
    char line[4096];
    if (!fgets(line, sizeof line, file))
        return NULL;
    return strndup(line, strcspn(line, "\r\n"));
}

int main(int argc, char **argv) {
    FILE *filter_file = argc == 3 ? fopen(argv[1], "r") : NULL;
    FILE *name_file = argc == 3 ? fopen(argv[2], "r") : NULL;
    if (!filter_file || !name_file) {
        fputs("usage: fnmatch_loop FILTERS NAMES\n", stderr);
        return 2;
    }
    static char *filters[MOST_FILTERS];
    int count = 0;
    while (count < MOST_FILTERS && (filters[count] = next_line(filter_file)))
        count++;
    for (char *name; (name = next_line(name_file)); free(name)) {
        int last = -1;
        for (int i = 0; i < count; i++)
            if (fnmatch(filters[i], name, 0) == 0)
                last = i;
        printf("%d\n", last);
    }
    return 0;
}
