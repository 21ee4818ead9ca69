"""The process that a client starts for each hook. It uses only the standard library.

Do not move this folder: the forwarders that users have installed import `oldhand.hook.fallback`.
"""
