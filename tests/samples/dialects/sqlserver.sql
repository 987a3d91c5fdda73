-- What Management Studio, Entity Framework and Prisma write for SQL Server. No engine has run it.
USE [master]
GO
CREATE DATABASE [Fair] CONTAINMENT = NONE ON PRIMARY (NAME = N'Fair', FILENAME = N'C:\data\Fair.mdf', SIZE = 8192KB)
GO
ALTER DATABASE [Fair] SET ANSI_NULLS OFF
GO
IF (1 = FULLTEXTSERVICEPROPERTY('IsFullTextInstalled'))
begin
EXEC [Fair].[dbo].[sp_fulltext_database] @action = 'enable'
end
GO
IF SCHEMA_ID(N'sales') IS NULL EXEC(N'CREATE SCHEMA [sales];');
CREATE TYPE [dbo].[Code] FROM [nvarchar](8) NOT NULL
GO
IF OBJECT_ID('dbo.Kite', 'U') IS NOT NULL DROP TABLE dbo.Kite
SET ANSI_PADDING ON
CREATE TABLE [dbo].[Kite](
	[Id] [int] IDENTITY(10,1) NOT FOR REPLICATION NOT NULL,
	[Span] [decimal](9) NULL CONSTRAINT [DF_Kite_Span] DEFAULT ((1)),
	[Code] [dbo].[Code],
	[Half]  AS ([Span]/(2)) PERSISTED,
	[Notes] [nvarchar](max) COLLATE Latin1_General_CI_AS SPARSE NULL,
	[Version] timestamp,
 CONSTRAINT [PK_Kite] PRIMARY KEY CLUSTERED ([Id] ASC)
 WITH (PAD_INDEX = OFF, ALLOW_ROW_LOCKS = ON, FILLFACTOR = 90) ON [PRIMARY],
) ON [PRIMARY] TEXTIMAGE_ON [PRIMARY]
GO
BEGIN TRY
BEGIN TRAN;
CREATE TABLE sales._new_Sale (id bigint CONSTRAINT _new_Sale_pkey PRIMARY KEY NONCLUSTERED, kite int INDEX by_kite,
  paid bit CONSTRAINT DF_paid DEFAULT 0, at datetime2(7) DEFAULT getdate(), size float(10) CONSTRAINT DF_size DEFAULT 1);
EXEC SP_RENAME N'sales._new_Sale_pkey', N'Sale_pkey';
EXEC SP_RENAME N'sales._new_Sale', N'Sale';
COMMIT TRAN;
END TRY
BEGIN CATCH
IF @@TRANCOUNT > 0
BEGIN
    ROLLBACK TRAN;
END;
THROW
END CATCH
GO
ALTER TABLE [sales].[Sale] WITH NOCHECK ADD CONSTRAINT [FK_Sale_Kite] FOREIGN KEY([kite]) REFERENCES [dbo].[kite] ([Id])
ON UPDATE CASCADE
ON DELETE SET NULL
ALTER TABLE [sales].[Sale] CHECK CONSTRAINT [FK_Sale_Kite]
ALTER TABLE sales.Sale ADD a int, b varchar, CONSTRAINT CK_a CHECK (([a]>(0)))
ALTER TABLE sales.Sale ADD CONSTRAINT DF_b DEFAULT ('x') FOR b
ALTER TABLE sales.Sale DROP CONSTRAINT DF_size, COLUMN size
EXEC sp_rename N'[sales].[Sale].[a]', N'amount', N'COLUMN';
EXEC sp_rename N'sales.Sale.by_kite', N'ix_kite', N'INDEX';
GO
DECLARE @var0 sysname;
SELECT @var0 = [d].[name] FROM [sys].[default_constraints] [d]
INNER JOIN [sys].[columns] [c] ON [d].[parent_column_id] = [c].[column_id] AND [d].[parent_object_id] = [c].[object_id]
WHERE ([d].[parent_object_id] = OBJECT_ID(N'[sales].[Sale]') AND [c].[name] = N'at');
IF @var0 IS NOT NULL EXEC(N'ALTER TABLE [sales].[Sale] DROP CONSTRAINT [' + @var0 + '];');
ALTER TABLE [sales].[Sale] ALTER COLUMN [at] date NOT NULL;
IF NOT EXISTS (SELECT * FROM [__EFMigrationsHistory] WHERE [MigrationId] = N'1')
BEGIN
    EXEC(N'CREATE UNIQUE INDEX [ux_b] ON [sales].[Sale] ([b] DESC) INCLUDE (paid) WHERE [b] IS NOT NULL');
END;
GO
CREATE TABLE #work (id int)
SELECT Id INTO #more FROM Kite
DROP TABLE #work
EXEC sys.sp_addextendedproperty N'MS_Description', N'Tip to tip', N'SCHEMA', N'dbo', N'TABLE', N'Kite', N'COLUMN', N'Span'
EXEC sys.sp_addextendedproperty @name=N'MS_Description', @value=N'Flies' , @level0type=N'SCHEMA',@level0name=N'dbo', @level1type=N'TABLE',@level1name=N'Kite'
GO
CREATE VIEW dbo.Spans WITH SCHEMABINDING AS SELECT Id, Span FROM dbo.Kite;
GO
CREATE UNIQUE CLUSTERED INDEX ix_spans ON dbo.Spans (Id)
GO
CREATE OR ALTER PROC dbo.Fly @id int = 1, @code Code OUTPUT AS
CREATE TABLE ghost (id int); SELECT 1
GO
CREATE TRIGGER sales.noted ON sales.Sale AFTER INSERT, UPDATE AS BEGIN SET NOCOUNT ON; END
GO
