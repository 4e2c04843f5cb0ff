/* SANITIZED is 1 under the address sanitizer, and else 0. */
#ifndef CDAE_TESTS_SANITIZED_H
#define CDAE_TESTS_SANITIZED_H

#ifndef __has_feature
#define __has_feature(name) 0 // NOLINT(bugprone-reserved-identifier)
#endif
#if defined __SANITIZE_ADDRESS__ || __has_feature(address_sanitizer)
#define SANITIZED 1
#else
#define SANITIZED 0
#endif

#endif
