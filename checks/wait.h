/* Waiting for other ranks: wait_run, mail_await and exchange_run. */
#pragma once

#include "state/transport/exchange.h"
#include "state/transport/mail.h"
#include "state/transport/wait.h"
