/* Assertions on what a caller holds. They are on in a server built with assertions, and with
 * -DCKPT_ASSERTIONS in any other. */
#ifndef CKPT_STORE_ASSERT_H
#define CKPT_STORE_ASSERT_H

#if defined(CKPT_ASSERTIONS) && !defined(USE_ASSERT_CHECKING)
#define AssertHeld(condition) ((condition) ? (void) 0 : abort_unheld(#condition, __FILE__, __LINE__))

static inline void
abort_unheld(const char *condition, const char *file, int line)
{
    elog(PANIC, "assertion %s failed in %s, line %d", condition, file, line);
}
#else
#define AssertHeld(condition) Assert(condition)
#endif

#endif
