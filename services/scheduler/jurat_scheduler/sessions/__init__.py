"""Coding-agent sessions: their transcripts, their evaluations and the queue that grades them unattended.

A session's evaluation is an ordinary one with a single attempt. Its questions are the gradings of step 0, and its
retrospective is the grading of step 1. `jurat_common.transcripts` is imported where it is used, because every
command's engine loads this package.
"""
