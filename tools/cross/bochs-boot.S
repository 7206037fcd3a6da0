// A boot sector that runs one static Linux program on a bare x86-64 with AVX-512 switched on.
// The program's ELF file follows it on the disk. Of the system calls it serves only the few
// that the tests need.
        .intel_syntax noprefix
        .set    page_tables, 0x1000
        .set    elf_file, 0x4000000
        .set    stack_top, 0x8000000    // The heap grows up from here.

        .code16
        cli
        xor     ax, ax
        mov     ds, ax
        mov     es, ax
        mov     di, page_tables         // One page of 1 GB maps memory to itself.
        mov     cx, 0x1000
        rep stosw
        mov     word ptr [page_tables], page_tables + 0x1003
        mov     byte ptr [page_tables + 0x1000], 0x83
        mov     eax, page_tables
        mov     cr3, eax
        mov     eax, 0x40620            // PAE, SSE and XSAVE.
        mov     cr4, eax
        mov     ecx, 0xC0000080         // Long mode and SYSCALL.
        mov     eax, 0x101
        xor     edx, edx
        wrmsr
        lgdt    [descriptors]
        mov     eax, 0x80000023         // Paging, the FPU and protection.
        mov     cr0, eax
        ljmp    8, offset long_mode

        .code64
long_mode:
        mov     esp, stack_top
        xor     ecx, ecx                // The x87, SSE, AVX and AVX-512 registers.
        mov     eax, 0xE7
        xsetbv
        fninit
        mov     ecx, 0xC0000082         // Where SYSCALL goes,
        mov     eax, offset system_call
        wrmsr
        dec     ecx                     // and in which segment.
        mov     dl, 8
        wrmsr

        mov     edi, elf_file - 512     // Read the disk through the ATA ports, from sector 0.
        mov     dh, 1
        mov     esi, offset read_command
        mov     ecx, 10
1:      lodsw
        mov     dl, al
        xchg    al, ah
        out     dx, al
        loop    1b
        mov     ebx, SECTOR_COUNT
2:      mov     dl, 0xF7
        in      al, dx
        test    al, 0x80                // Busy.
        jnz     2b
        mov     dl, 0xF0
        mov     cl, 128
        rep insd
        dec     ebx
        jnz     2b

        mov     ebx, elf_file           // Copy each loadable segment. Memory starts as zeros.
        mov     rbp, [rbx + 32]
        add     rbp, rbx
        movzx   edx, word ptr [rbx + 56]
        push    0                       // The auxiliary vector, last to first: AT_NULL,
        push    0
        push    rbx                     // AT_RANDOM,
        push    25
        push    4096                    // AT_PAGESZ,
        push    6
        push    rdx                     // AT_PHNUM,
        push    5
        push    rbp                     // AT_PHDR.
        push    3
1:      cmp     dword ptr [rbp], 1
        jne     2f
        mov     rsi, [rbp + 8]
        add     rsi, rbx
        mov     rdi, [rbp + 16]
        mov     rcx, [rbp + 32]
        rep movsb
2:      add     rbp, 56
        dec     edx
        jnz     1b
        push    0                       // No environment. Any text will do as argv[0].
        push    0
        push    offset doctest_option
        push    offset exit_text
        push    2
        jmp     [rbx + 24]

system_call:
        lea     rsp, [rsp - 128]        // Past the red zone.
        push    rcx
        push    rdx
        push    rsi
        cmp     eax, 1
        je      write
        cmp     eax, 12
        je      brk
        cmp     eax, 158
        je      arch_prctl
        cmp     eax, 231
        je      exit
        cmp     eax, 234                // tgkill, from abort.
        je      stop
        sub     eax, 10                 // mprotect and futex succeed,
        jz      return
        sub     eax, 202 - 10
        jz      return
        mov     rax, -38                // and the rest give ENOSYS.
return: pop     rsi
        pop     rdx
        ret     128

write:  mov     rax, rdx
        mov     rcx, rdx
        mov     dx, 0xE9                // Bochs prints what this port is sent.
        rep outsb
        jmp     return

brk:    mov     rax, [heap_end]
        test    edi, edi
        jz      return
        mov     [heap_end], rdi
1:      cmp     rax, rdi                // New memory must be zeros, even if it was used before.
        jae     2f
        mov     byte ptr [rax], 0
        inc     eax
        jmp     1b
2:      mov     eax, edi
        jmp     return

arch_prctl:                             // Only ever ARCH_SET_FS.
        mov     ecx, 0xC0000100
        mov     eax, esi
        xor     edx, edx
        wrmsr
        xor     eax, eax
        jmp     return

exit:   test    edi, edi
        jnz     stop
        mov     esi, offset exit_text
        mov     ecx, 8
        mov     dx, 0xE9
        rep outsb
stop:   ud2                             // With no handlers, any fault stops the machine.

// Ports and values: the drive; count and address, high bytes then low; READ SECTORS EXT.
read_command:   .byte 0xF6, 0x40, 0xF2, SECTOR_COUNT >> 8, 0xF3, 0, 0xF4, 0, 0xF5, 0
                .byte 0xF2, SECTOR_COUNT & 255, 0xF3, 0, 0xF4, 0, 0xF5, 0, 0xF7, 0x24
doctest_option: .asciz "-tce=*fork*"   // Leaves out the test that needs processes.
exit_text:      .asciz "\nexit 0\n"
heap_end:       .quad stack_top
descriptors:    .word 15                // The unused first descriptor holds the table's address.
                .long descriptors
                .word 0
                .quad 0x00209A0000000000
        .org    510
        .word   0xAA55
