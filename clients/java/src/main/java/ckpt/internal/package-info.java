/** What ckpt's packages share. It is no part of the API, and may change in any release. */
package ckpt.internal;
