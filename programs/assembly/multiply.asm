; One core multiplies a vector by a matrix and applies ReLU.
;
;   pimcycle run programs/assembly/multiply.asm --arch tiny
;
; Every instruction waits for the one before it, so the interval is their sum.
.format 1

.core 0
.group 2                         ; array group 0: two crossbars, 64 x 64 weights of 8 bits together
  setbw ibiw=8, obiw=8           ; elements in and out have 8 bits
  sldi r0, 0                     ; r0 and r1: the input's address in global memory, low half and high half
  sldi r2, 256                   ; r2 and r3: the output's
  sldi r4, 0                     ; two buffers in local memory
  sldi r5, 64

  ld r4, r0, size=64
  mvmul r5, r4, group=0, mbiw=8
  vrelu r5, r5, len=64
  st r2, r5, size=64
