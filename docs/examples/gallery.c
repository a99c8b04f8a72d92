// Makes thumbnails of 400 pictures, and uses memory in three ways. Each picture is decoded into a
// buffer that is soon freed, each thumbnail is leaked, and an index briefly needs one large block.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    PICTURES = 400,
    PICTURE_SIZE = 2 << 20,
    THUMBNAIL_SIZE = 128 << 10,
    INDEX_SIZE = 96 << 20
};

// Stands for an output file, so that the compiler leaves no work out.
static void *volatile saved;

static char *decode_picture(int number)
{
    char *pixels = malloc(PICTURE_SIZE);
    if (!pixels)
        exit(1);
    saved = memset(pixels, number, PICTURE_SIZE);
    usleep(1000);
    return pixels;
}

static void make_thumbnail(const char *pixels)
{
    char *thumbnail = malloc(THUMBNAIL_SIZE);
    if (!thumbnail)
        exit(1);
    saved = memcpy(thumbnail, pixels, THUMBNAIL_SIZE);
}

static void build_index(void)
{
    char *index = malloc(INDEX_SIZE);
    if (!index)
        exit(1);
    saved = memset(index, 1, INDEX_SIZE);
    usleep(50000);
    free(index);
}

int main(void)
{
    for (int number = 0; number < PICTURES; number++) {
        char *pixels = decode_picture(number);
        make_thumbnail(pixels);
        free(pixels);
        if (number == PICTURES / 2)
            build_index();
    }
    printf("Made %d thumbnails\n", PICTURES);
    return 0;
}
