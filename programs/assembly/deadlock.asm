; A mistake: both cores receive first. Proving and simulating both end with status 3, and name the cycle.
;
;   pimcycle prove programs/assembly/deadlock.asm --arch tiny
.format 1

.core 0
  recv r0, core=1, size=32
  send r0, core=1, size=32

.core 1
  recv r0, core=0, size=32
  send r0, core=0, size=32
