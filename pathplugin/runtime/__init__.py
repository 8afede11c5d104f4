"""What every part needs: argument checks, the work meter, resumable tasks and mapped memory."""
