/* Runs the parser's fuzz target on each file that is named, and prints what the parser made of it. */
#include "../jsonb_parser.c" /* NOLINT(bugprone-suspicious-include): for its static functions */

int
main(int count, char **files)
{
    static char text[1 << 16];
    JsonbParser parser = new_parser(false);

    for (int i = 1; i < count; i++)
    {
        FILE *file = fopen(files[i], "rb");
        size_t size;
        Span jsonb;

        assert(file != NULL);
        size = fread(text, 1, sizeof text, file);
        fclose(file);
        LLVMFuzzerTestOneInput((const uint8_t *) text, size);
        jsonb = jsonb_parse(&parser, span_of(text, size));
        printf("%s %d\n", files[i], parser.fault);
        if (jsonb.data != NULL)
            fwrite(jsonb.data, 1, jsonb.len, stdout);
    }
    return 0;
}
