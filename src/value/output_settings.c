/* Fixing the settings that a type's output depends on, and putting them back. */
#include "postgres.h"

#include "access/transam.h"
#include "catalog/namespace.h"
#include "miscadmin.h"
#include "pgtime.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/bytea.h"
#include "utils/float.h"
#include "utils/fmgroids.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"
#include "utils/pg_locale.h"
#include "utils/xml.h"

#include "compat/values.h"
#include "value/output_settings.h"

/* Unless it is named, pg_temp comes first, and a temporary table could change how a name is printed. */
#define SEARCH_PATH "pg_catalog, pg_temp"

bool
output_is_simple(Oid type)
{
    Oid base = getBaseType(type);
    Oid function;
    bool is_varlena;

    check_stack_depth();
    getTypeOutputInfo(base, &function, &is_varlena);
    switch (function)
    {
        case F_RANGE_OUT:
            return output_is_simple(get_range_subtype(base));
        case F_MULTIRANGE_OUT:
            return output_is_simple(get_multirange_range(base));
        case F_ARRAY_OUT:
        case F_RECORD_OUT:
        case F_CASH_OUT:
        case F_REGCLASSOUT:
        case F_REGCOLLATIONOUT:
        case F_REGCONFIGOUT:
        case F_REGDICTIONARYOUT:
        case F_REGNAMESPACEOUT:
        case F_REGOPERATOROUT:
        case F_REGOPEROUT:
        case F_REGPROCEDUREOUT:
        case F_REGPROCOUT:
        case F_REGROLEOUT:
        case F_REGTYPEOUT:
            return false;
        default:
            return function < FirstGenbkiObjectId && !prints_database_name(function);
    }
}

/* The variables that simple output functions read. */
typedef struct Styles
{
    pg_tz *zone;
    int date;
    int interval;
    int float_digits;
    int bytea;
} Styles;

static void
use_styles(const Styles *styles)
{
    session_timezone = styles->zone;
    DateStyle = styles->date;
    IntervalStyle = styles->interval;
    extra_float_digits = styles->float_digits;
    bytea_output = styles->bytea;
}

/* Changing a setting costs more than printing a value, so this swaps the variables behind the settings. */
char *
output_simply(FmgrInfo *function, Datum value)
{
    static Styles fixed = {NULL, USE_ISO_DATES, INTSTYLE_POSTGRES, 1, BYTEA_OUTPUT_HEX};
    const Styles session = {session_timezone, DateStyle, IntervalStyle, extra_float_digits, bytea_output};
    char *volatile printed = NULL;

    /* The ISO style shows no zone's name, and this zone needs no file. */
    if (fixed.zone == NULL)
        fixed.zone = pg_tzset("GMT");
    PG_TRY();
    {
        use_styles(&fixed);
        printed = OutputFunctionCall(function, value);
    }
    PG_FINALLY();
    {
        use_styles(&session);
    }
    PG_END_TRY();
    return printed;
}

static void
set_unless(bool is_so, const char *name, const char *value)
{
    if (!is_so)
        set_config_option(name, value, PGC_USERSET, PGC_S_SESSION, GUC_ACTION_SAVE, true, 0, false);
}

static void
set_text(const char *current, const char *name, const char *value)
{
    set_unless(strcmp(current, value) == 0, name, value);
}

int
output_settings_begin(void)
{
    int level = NewGUCNestLevel();

    set_text(pg_get_timezone_name(session_timezone), "TimeZone", "UTC");
    set_text(namespace_search_path, "search_path", SEARCH_PATH);
    set_text(locale_monetary, "lc_monetary", "C");
    set_text(locale_numeric, "lc_numeric", "C");
    set_text(locale_time, "lc_time", "C");
    set_unless(DateStyle == USE_ISO_DATES && DateOrder == DATEORDER_MDY, "DateStyle", "ISO, MDY");
    set_unless(IntervalStyle == INTSTYLE_POSTGRES, "IntervalStyle", "postgres");
    set_unless(extra_float_digits == 1, "extra_float_digits", "1");
    set_unless(bytea_output == BYTEA_OUTPUT_HEX, "bytea_output", "hex");
    set_unless(xmlbinary == XMLBINARY_BASE64, "xmlbinary", "base64");
    set_unless(xmloption == XMLOPTION_CONTENT, "xmloption", "content");
    set_unless(!quote_all_identifiers, "quote_all_identifiers", "off");
    set_unless(strings_conform(), "standard_conforming_strings", "on");
    set_unless(Array_nulls, "array_nulls", "on");
    return level;
}

void
output_settings_end(int level)
{
    AtEOXact_GUC(false, level);
}
