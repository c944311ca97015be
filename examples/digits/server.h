/* The server's side, which never sees the secret key. */
#ifndef DIGITS_SERVER_H
#define DIGITS_SERVER_H

#include "network.h"

/* Encrypted pixels or scores. A chunk holds those of many images. */
typedef struct message {
    size_t count;
    hx_chunk *chunks[MAX_IMAGES];
} message;

/* As HX_AUTO does for a handle, the macro clears a message when its scope ends. */
void clear_message(message *m);
#define AUTO_MESSAGE __attribute__((cleanup(clear_message)))

/* In seconds, from a request in the host's memory to the reply there. */
typedef struct timing {
    double first; /* with the building of kernels, and the upload of keys and weights */
    double warm;  /* the best of the later runs */
} timing;

double seconds_now(void);

/* Answers the request a few times over, to time it. */
bool serve(const hx_plan *plan, const hx_client_key *keys, hx_device *device,
           const message *request, message *reply, timing *time);

#endif
