/* A Scrabble checker that shares no code, table or method with the referee.
 *
 *     TOURNAMENT_WORDS=words.txt ./run-stdin-test < suite.in
 *
 * It lays the tiles on a grid with an empty border, then reads every row and column from end
 * to end, and scores each run of letters that holds a new tile.
 */
#include <ctype.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { N = 15, MIDDLE = 8, RACK = 7, ILLEGAL = -1, BUCKETS = 1 << 19 };

struct placement { int row, column; char tile; };

struct test {
    char grid[N + 2][N + 2]; /* 0 where there is no tile */
    bool is_new[N + 2][N + 2];
    struct placement play[RACK];
    int played; /* may exceed RACK; the surplus is not kept */
};

static void fail(const char *message) {
    fprintf(stderr, "run-stdin-test: %s\n", message);
    exit(2);
}

/* The word list */

struct entry { struct entry *next; char word[N + 1]; };
static struct entry *buckets[BUCKETS];

static struct entry **bucket(const char *word) {
    unsigned hash = 0;
    while (*word) hash = hash * 31 + (unsigned char)*word++;
    return &buckets[hash % BUCKETS];
}

static bool is_listed(const char *word) {
    for (const struct entry *entry = *bucket(word); entry; entry = entry->next)
        if (strcmp(entry->word, word) == 0) return true;
    return false;
}

static void load_words(const char *path) {
    FILE *file = path ? fopen(path, "r") : NULL;
    if (!file) fail("set TOURNAMENT_WORDS to the path of a word list");
    char word[N + 2];
    while (fscanf(file, "%16s%*[^\n]", word) == 1) {
        if (strlen(word) > N) continue;
        for (char *letter = word; *letter; letter++) *letter = (char)toupper((unsigned char)*letter);
        struct entry *entry = malloc(sizeof *entry);
        if (!entry) fail("out of memory");
        strcpy(entry->word, word);
        entry->next = *bucket(word);
        *bucket(word) = entry;
    }
    fclose(file);
}

/* Reading a case */

/* The next character that is neither whitespace nor in a comment. It stays unread. */
static int peek(void) {
    int c;
    while (isspace(c = getchar()) || c == '#')
        if (c == '#')
            while ((c = getchar()) != '\n' && c != EOF) continue;
    return ungetc(c, stdin);
}

static bool take(int wanted) { return peek() == wanted && getchar() == wanted; }

static int read_number(void) {
    int number;
    if (!isdigit(peek()) || scanf("%2d", &number) != 1) fail("expected a row or a column");
    return number;
}

static char read_tile(void) {
    if (!isalpha(peek())) fail("expected a tile");
    return (char)getchar();
}

static void read_test(struct test *test) {
    memset(test, 0, sizeof *test);
    for (int row = 1; row <= N; row++)
        for (int column = 1; column <= N; column++)
            if (!take('.')) test->grid[row][column] = read_tile();
    if (!take('(')) fail("expected a play");
    while (take('(')) {
        struct placement placement;
        placement.row = read_number();
        placement.column = read_number();
        placement.tile = read_tile();
        if (!take(')')) fail("expected the end of a placement");
        if (test->played < RACK) test->play[test->played] = placement;
        test->played++;
    }
    if (!take(')')) fail("expected the end of the play");
}

/* Tiles and premiums */

static int face_value(char tile) {
    static const int values[26] = {1, 3, 3, 2,  1, 4, 2, 4, 1, 8, 5, 1, 3,
                                   1, 1, 3, 10, 1, 1, 1, 1, 4, 4, 8, 4, 10};
    return islower((unsigned char)tile) ? 0 : values[tile - 'A'];
}

/* The board has the symmetries of a square, so a premium depends only on the larger and the
 * smaller of a square's two distances from the centre. */
static void premiums(int row, int column, int *letter, int *word) {
    int a = abs(row - MIDDLE), b = abs(column - MIDDLE);
    int far = a > b ? a : b, near = a > b ? b : a;
    *letter = *word = 1;
    if (far == 7 && (near == 0 || near == 7)) *word = 3;
    else if (far == near && far != 1 && far != 2) *word = 2;
    else if (near == 2 && (far == 2 || far == 6)) *letter = 3;
    else if (near == 1 && (far == 1 || far == 5)) *letter = 2;
    else if ((far == 4 && near == 0) || (far == 7 && near == 4)) *letter = 2;
}

/* Judging */

static bool is_empty(const struct test *test) {
    for (int row = 1; row <= N; row++)
        for (int column = 1; column <= N; column++)
            if (test->grid[row][column]) return false;
    return true;
}

static bool lay_tiles(struct test *test) {
    for (int i = 0; i < test->played; i++) {
        struct placement p = test->play[i];
        if (p.row < 1 || p.row > N || p.column < 1 || p.column > N) return false;
        if (test->grid[p.row][p.column]) return false;
        test->grid[p.row][p.column] = p.tile;
        test->is_new[p.row][p.column] = true;
    }
    return true;
}

struct tally {
    int score;
    bool all_listed;
    bool holds_whole_play; /* some word does, so the tiles are in one line with no gap */
    bool uses_old_tile;
};

static void tally_word(const struct test *test, int row, int column, int down, struct tally *tally) {
    char word[N + 1];
    int length = 0, fresh = 0, sum = 0, multiplier = 1;
    for (; test->grid[row][column]; row += down, column += !down) {
        int letter = 1, whole = 1;
        if (test->is_new[row][column]) {
            premiums(row, column, &letter, &whole);
            fresh++;
        }
        sum += letter * face_value(test->grid[row][column]);
        multiplier *= whole;
        word[length++] = (char)toupper((unsigned char)test->grid[row][column]);
    }
    word[length] = '\0';
    if (length < 2 || fresh == 0) return;
    tally->score += sum * multiplier;
    tally->all_listed &= is_listed(word);
    tally->holds_whole_play |= fresh == test->played;
    tally->uses_old_tile |= fresh < length;
}

static int judge(struct test *test) {
    bool opening = is_empty(test);
    if (test->played < 1 || test->played > RACK || !lay_tiles(test)) return ILLEGAL;
    struct tally tally = {.all_listed = true};
    for (int down = 0; down <= 1; down++)
        for (int row = 1; row <= N; row++)
            for (int column = 1; column <= N; column++)
                if (test->grid[row][column] && !test->grid[row - down][column - !down])
                    tally_word(test, row, column, down, &tally);
    bool anchored = opening ? test->is_new[MIDDLE][MIDDLE] : tally.uses_old_tile;
    if (!anchored || !tally.holds_whole_play || !tally.all_listed) return ILLEGAL;
    return tally.score + (test->played == RACK ? 50 : 0);
}

int main(void) {
    load_words(getenv("TOURNAMENT_WORDS"));
    while (peek() != EOF) {
        struct test test;
        read_test(&test);
        int score = judge(&test);
        if (score == ILLEGAL) puts("illegal");
        else printf("%d\n", score);
    }
    return 0;
}
